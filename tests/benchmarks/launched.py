"""Start the window as `labeler` does. Print when it is usable, the time to the last picture, and the worst stall."""

import json
import os
import sys
import time
from itertools import pairwise

from labeler_gui.cli import main
from labeler_gui.ui.shell import Shell


def begin(shell, folder, home, begin=Shell.begin):
    from PySide6.QtCore import QTimer

    def script():
        while folder and not (shell.bench and shell.bench.viewer.pyramid):
            yield
        shell.repaint()
        usable = time.time()
        while time.time() < usable + 5:
            yield
        start = time.time()
        if folder:
            first, session = shell.bench.viewer.pyramid, shell.bench.session
            session.go(session.rows[-1])
            while shell.bench.viewer.pyramid is first:
                yield
            shell.repaint()
        stall = max(later - earlier for earlier, later in pairwise(ticks))
        print(json.dumps([usable, time.time() - start, stall]), flush=True)
        os._exit(0)

    begin(shell, folder, home)
    timer, steps, ticks = QTimer(shell), script(), [time.time()]
    timer.timeout.connect(lambda: (ticks.append(time.time()), next(steps)))
    timer.start(1)


Shell.begin, sys.argv = begin, list(filter(None, sys.argv))
main()
