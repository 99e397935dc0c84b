import polars as pl
import pytest

from evenface.core.estimates import Estimate
from evenface.render.document import Table
from evenface.render.latex import escaped, frame_table, latex


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("# $ % & _ { }", r"\# \$ \% \& \_ \{ \}"),
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("^^5c~", r"\textasciicircum{}\textasciicircum{}5c\textasciitilde{}"),
        ("<|>", r"\textless{}\textbar{}\textgreater{}"),
        ("*[18,30]", "{*}{[}18,30{]}"),
        ('!`"', r"!\textasciigrave{}\texttt{\char34}"),
        ("a---b '' ,,", "a-{}-{}-b '{}' ,{},"),
        ("a\n\nb", r"a\textbackslash{}n\textbackslash{}nb"),
        ("Côte d'Ivoire", "Côte d'Ivoire"),
    ],
)
def test_special_characters_are_escaped(text, written):
    assert escaped(text) == written


def test_a_table_is_set_in_booktabs_with_true_minus_signs():
    lines = latex(Table("50%", ["A&B", "Change"], [["-1", Estimate(-0.1, -0.2, 0.3)]])).splitlines()
    assert lines[2:-2] == [
        r"\caption{50\%}",
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"A\&B & Change \\",
        r"\midrule",
        r"-1 & $-$10.00\% \\",
        r" & \scriptsize $-$20.00\% to 30.00\% \\",
        r"\bottomrule",
    ]


def test_a_frame_has_no_exponents_and_blanks_for_nulls():
    frame = pl.DataFrame({"group": ["a", None], "rate": [3e-7, 3e7], "pairs": [None, 12]})
    assert frame_table("t", frame).rows == [["a", "0.0000003", ""], ["", "30,000,000", "12"]]
