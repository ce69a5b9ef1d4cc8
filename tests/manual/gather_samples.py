"""Joins the C++ samples of the manual and the doc comments into one program. usage: gather_samples.py OUTPUT FILES...

A sample becomes the body of a function that sees the members of `Scene`. One that opens a namespace stays outside.
A line `EXPRESSION;  // => VALUES` checks the tensor against those values. Whole programs are left to tests/adoption.
"""

import re
import sys
from pathlib import Path


def checked(found):
    values = re.sub(r"[][]", "", found[2]).replace("nan", "NAN").replace("inf", "INFINITY")
    return f"expect_shown({found[1]}, {{{values}}}, __FILE__, __LINE__);"


includes, parts, calls = {'#include "scene.hpp"'}, [], []
for page in map(Path, sys.argv[2:]):
    text = re.sub(r"(?m)^ */// ?", "", page.read_text()) if page.suffix == ".hpp" else page.read_text()
    for found in re.finditer(r"```cpp\n(.*?)```", text, re.DOTALL):
        if "int main()" in found[1]:
            continue
        includes.update(re.findall(r"^#include .*", found[1], re.MULTILINE))
        line = text.count("\n", 0, found.start(1)) + 1
        code = f'#line {line} "{page}"\n' + re.sub(r"^#include .*", "", found[1], flags=re.MULTILINE)
        code = re.sub(r"(?m)^(.*); +// => (.*)$", checked, code)
        if re.search(r"^namespace \w+ \{", code, re.MULTILINE):
            parts.append(code)
            continue
        name = f"Sample{len(calls)}"
        parts.append(f"struct {name} : Scene {{\nvoid run() {{\n{code}}}\n}};")
        calls.append(f'run_sample<{name}>("{page.name}:{line}");')

assert calls
output = Path(sys.argv[1])
output.parent.mkdir(exist_ok=True)
output.write_text("\n".join([*sorted(includes), *parts, "int main() {", *calls, "return failures == 0 ? 0 : 1;\n}\n"]))
