"""Needs pdflatex and booktabs, so it runs only when named: `pytest tests/render/compile_latex.py`."""

import string
import subprocess

from pypdf import PdfReader

from evenface.render.document import Table
from evenface.render.latex import latex
from tests.test_figures import results, table_names


def compiled(body, folder):
    source = r"\documentclass{article}\usepackage{booktabs}\begin{document}" + body + r"\end{document}"
    (folder / "t.tex").write_text(source, "utf-8")
    subprocess.run(["pdflatex", "-halt-on-error", "t"], cwd=folder, check=True, stdin=subprocess.DEVNULL)
    return PdfReader(folder / "t.pdf")


def test_tex_prints_every_special_character_as_it_was_written(tmp_path):
    names = [f"{special}a{special}{special}" for special in string.punctuation]
    table = Table(r"\end{table} 5%", ["[x]", "1.5× −2° “…”"], [[name, "1"] for name in names], r"} \par $")
    printed = "".join(compiled(latex(table), tmp_path).pages[0].extract_text().split())
    printed = printed.translate(str.maketrans("’ˆ˜", "'^~"))
    assert [name for name in names if name not in printed] == ["_a__"]  # TeX draws it as a rule


def test_tex_takes_every_table(tmp_path):
    tables = [result.to_latex(name) for result in results().values() for name in table_names(result)]
    assert len(tables) > 40
    compiled("\\clearpage\n".join(table for table in tables if table.count("\n") < 200), tmp_path)
