"""Start the window as `labeler` does, and print the time at which it is usable."""

import os
import sys
import time

from labeler_gui.cli import main
from labeler_gui.ui.shell import Shell


def begin(shell, folder, home, begin=Shell.begin):
    from PySide6.QtCore import QTimer

    def poll():
        if not folder or (shell.bench and shell.bench.viewer.pyramid):
            shell.repaint()
            print(time.time(), flush=True)
            os._exit(0)

    begin(shell, folder, home)
    timer = QTimer(shell)
    timer.timeout.connect(poll)
    timer.start(1)


Shell.begin, sys.argv = begin, list(filter(None, sys.argv))
main()
