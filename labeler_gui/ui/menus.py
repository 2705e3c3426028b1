"""Every command: its title, key and icon, and its place in the menus and tool bars."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolBar, QWidget

from .dialogs import FORMATS
from .keys import KeySheet
from .panels.settings import change_settings
from .theme import THEMES, apply_theme, preferences
from .tools import TOOLS
from .widgets import having, tool

if TYPE_CHECKING:
    from .workbench import Workbench

_TOOL_KEYS = {
    "smart": "S",
    "brush": "B",
    "eraser": "E",
    "patch_fill": "G",
    "region_fill": "Shift+G",
    "polygon": "P",
    "inspect": "I",
}
_TAG_SOURCES = {
    "txt": "Text files beside the pictures…",
    "folders": "Folder names…",
    "keywords": "Keywords in the pictures…",
}


def add_commands(bench: Workbench) -> None:
    add = bench.commands.add
    session = bench.session
    errands = bench.errands
    review = bench.review
    lens = bench.lens
    easel = bench.easel
    canvas, actions = easel.canvas, bench.commands

    def switch_refinement() -> None:
        change_settings(session, refine="context" if actions["refine"].isChecked() else "none")

    def set_theme(name: str) -> None:
        preferences().setValue("theme", name)
        apply_theme()

    def fill(menu: QMenu, *groups: list[object]) -> None:
        for group in groups:
            menu.addSeparator()
            menu.addActions(group)  # type: ignore[arg-type]

    file, edit, picture, tools, view, collection, help = (
        bench.menuBar().addMenu(title)
        for title in ("&File", "&Edit", "&Picture", "&Tools", "&View", "&Collection", "&Help")
    )
    fill(
        file,
        [
            add("open", "Open folder…", bench.shell.browse, "Ctrl+O"),
            add("refresh", "Look for new pictures", errands.refresh, "F5"),
        ],
    )
    file.addSeparator()
    file.addMenu("Import tags").addActions(
        [
            add("import_table", "Tags from a table…", errands.import_table, "Ctrl+T"),
            *(
                add(f"import_{name}", title, partial(errands.import_keywords, name))
                for name, title in _TAG_SOURCES.items()
            ),
        ]
    )
    file.addMenu("Import masks").addActions(
        [add(f"import_{name}", f"{title}…", partial(errands.import_masks, name)) for name, title in FORMATS.items()]
    )
    fill(
        file,
        [add("merge", "Merge another project…", errands.merge)],
        [
            add("export", "Export…", errands.export, "Ctrl+E", "export"),
            add("export_tags", "Export the tags…", errands.export_tags),
            add("export_trace", "Export this run…", errands.export_trace, "", "movie-open-outline"),
        ],
        [
            add("save_elsewhere", "Keep the project elsewhere…", errands.save_elsewhere),
            add("close", "Close the project", bench.shell.close_project, "Ctrl+W"),
            add("quit", "Quit", bench.shell.close, "Ctrl+Q"),
        ],
    )
    fill(
        edit,
        [
            add("undo", "Undo", review.undo, "Ctrl+Z", "undo"),
            add("redo", "Redo", partial(review.undo, True), "Ctrl+Shift+Z", "redo"),
        ],
        [
            add("tag", "Type tags", bench.tags.field.setFocus, "T"),
            add("accept_tags", "Accept the suggested tags", bench.tags.accept_suggestions, "Q"),
            add("copy_tags", "Copy the previous picture's tags", bench.tags.copy_previous, "W"),
            add("class", "Pick a class by name", partial(bench.focus, "classes"), "C"),
        ],
        [add("clear_edits", "Clear this picture's edits", review.clear_edits)],
    )
    for digit in range(10):
        add(f"class_{digit}", f"Pick class {digit}", partial(review.pick, digit), str(digit))
    fill(
        picture,
        [
            add("previous", "Previous picture", partial(session.step, -1), "A", "chevron-left"),
            add("next", "Next picture", partial(session.step, 1), "D", "chevron-right"),
        ],
        [
            add("approve", "Approve and next", bench.approve, "Ctrl+Return"),
            add("approve_selected", "Approve", errands.approve_selected, "Ctrl+Shift+Return", "check"),
            add("flag", "Flag", partial(review.toggle, "flagged", "Flag"), "M", "flag-outline", True),
            add("exclude", "Exclude", partial(review.toggle, "excluded", "Exclude"), "Del", "eye-off-outline", True),
            add("similar", "Find similar", bench.find_similar, "Ctrl+F", "image-search-outline"),
        ],
        [
            add("rerun", "Run again", bench.viewer.rerun, "R", "refresh"),
            add("refine", "Refine to the edges", switch_refinement, "", "", True),
        ],
    )
    group = QActionGroup(bench)
    fill(
        tools,
        [
            group.addAction(add(name, kind.title, partial(bench.use, name), _TOOL_KEYS[name], kind.icon, True))
            for name, kind in TOOLS.items()
        ],
        [
            add("smaller", "Smaller brush", partial(easel.resize_brush, 0.8), "["),
            add("larger", "Larger brush", partial(easel.resize_brush, 1.25), "]"),
        ],
    )
    spaces = (
        ("annotate", "Annotate", "", "draw"),
        ("debug", "Debug", "X", "bug-outline"),
        ("curate", "Curate", "L", "view-grid-outline"),
    )
    fill(
        view,
        [
            add(name, title, partial(bench.toggle_workspace, name), key, picture, True)
            for name, title, key, picture in spaces
        ],
        [
            add("fit", "Fit", canvas.fit, "F", "fit-to-screen-outline"),
            add("zoom_in", "Zoom in", partial(canvas.zoom_by, 1.5), "+"),
            add("zoom_out", "Zoom out", partial(canvas.zoom_by, 1 / 1.5), "-"),
        ],
        [
            add(
                "hide_overlay",
                "Hide the overlay",
                lambda: easel.show_overlay(not canvas.overlay_shown),
                "V",
                "layers-off-outline",
                True,
            ),
            add(
                "uncertainty",
                "Show uncertainty",
                lambda: lens.show_map("labels" if lens.map == "uncertainty" else "uncertainty"),
                "U",
                "help-rhombus-outline",
                True,
            ),
        ],
        [
            add("replay", "Replay", lens.play, "K", "play-pause", True),
            add("step_back", "Step back", partial(lens.step, -1), ",", "step-backward"),
            add("step_on", "Step on", partial(lens.step, 1), ".", "step-forward"),
            add("pin", "Pin to compare", lambda: lens.pin(not lens.pinned), "Shift+P", "pin-outline", True),
        ],
    )
    view.addSeparator()
    view.addMenu(bench.panel_menu)
    themes = QActionGroup(bench)
    for name in THEMES:
        themes.addAction(add(f"theme_{name}", f"{name.capitalize()} theme", partial(set_theme, name), checkable=True))
        actions[f"theme_{name}"].setChecked(name == preferences().value("theme", "system"))
    view.addMenu("Theme").addActions(themes.actions())
    fill(
        collection,
        [
            add("label_all", "Label all", errands.label_all, "Ctrl+L", "auto-mode"),
            add("split", "Split…", errands.split),
        ],
        [
            add("audit", "Audit", bench.run_audit, "Ctrl+U"),
            add("accept_finding", "Accept the finding", lambda: bench.audit.settle(True), "Y", "check"),
            add("dismiss_finding", "Dismiss the finding", lambda: bench.audit.settle(False), "N", "close"),
        ],
        [
            add("save_library", "Save as a library…", errands.save_library),
            add("use_library", "Start from a library…", errands.use_library),
            add("references", "Measure on pictures…", errands.references, "", "ruler"),
        ],
        [add("clear_cache", "Clear the cache", errands.clear_cache)],
    )
    actions["dismiss_finding"].setIconText("Dismiss (N)")
    fill(help, [add("keys", "Keys…", lambda: KeySheet(bench, actions), "F1", "keyboard-outline")])


def add_tool_bars(bench: Workbench) -> QToolBar:
    """Return the bar of the canvas tools."""
    actions = bench.commands
    top = having(QToolBar("Main"), objectName="main", movable=False)
    side = having(QToolBar("Tools"), movable=False)
    for name in ("annotate", "debug", "curate"):
        top.addWidget(tool(actions[name], text=True))
    top.addSeparator()
    top.addActions([actions[name] for name in ("undo", "redo", "previous", "next", "flag")])
    (space := QWidget()).setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
    top.addWidget(space)
    top.addAction(actions["keys"])
    for name in ("label_all", "export"):
        top.addWidget(tool(actions[name], text=True))
    (approve := tool(actions["approve"])).setProperty("primary", True)
    top.addWidget(approve)
    side.setOrientation(Qt.Orientation.Vertical)
    side.addActions([actions[name] for name in TOOLS])
    side.addSeparator()
    side.addActions([actions[name] for name in ("fit", "hide_overlay", "uncertainty")])
    for bar in (top, side):
        bar.setIconSize(QSize(20, 20))
    top.toggleViewAction().setVisible(False)
    bench.addToolBar(top)
    for name in ("replay", "rerun", "refine"):
        bench.easel.extras.addWidget(tool(actions[name], text=True))
    return side
