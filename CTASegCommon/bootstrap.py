"""Makes the shared packages importable from a clone. The modules run this file; an install tree needs none.

The clone itself stays off `sys.path`, where its folders would pass for packages throughout Slicer.
"""

import importlib.util
import sys
from pathlib import Path

for name in ("ctaseg", "CTASegCommon"):
    spec = importlib.util.spec_from_file_location(
        name, Path(__file__).resolve().parents[1] / name / "__init__.py"
    )
    if name not in sys.modules and spec and spec.loader:
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
