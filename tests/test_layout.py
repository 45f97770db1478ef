import re
from graphlib import TopologicalSorter

from support import ROOT

SOURCE = ROOT / "src/catgrid"


def test_no_folders_import_each_other():
    imports = {}
    for path in SOURCE.glob("*/**/*.py"):
        folder = path.relative_to(SOURCE).parts[0]
        names = re.findall(r"from catgrid(?:\.| import )(\w+)", path.read_text(encoding="utf-8"))
        imports.setdefault(folder, set()).update(set(names) - {folder})
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("engine") < order.index("store")
