"""Puts mutmut's mutants to the tests, and fails if one survives that equivalent-mutants.txt does not explain.

`mutmut run` leaves out decorated functions, properties, constants and fields' defaults, where much of the
method lies. So its operators are applied here to whole files, and each mutant is loaded in a forked process.
Only annotations, decorators, protocols and the arguments of `len` stay as they are.
"""

import argparse
import gc
import json
import os
import resource
import signal
import sys
import time
import warnings
from collections import Counter
from multiprocessing import RawValue
from pathlib import Path
from typing import NamedTuple

import libcst as cst
import libcst.matchers as m
import pytest
from libcst.metadata import MetadataWrapper, WhitespaceInclusivePositionProvider
from mutmut.mutation.mutators import mutation_operators

# Each file, and the tests that must kill its mutants. They take milliseconds, and no fixtures.
TESTS = {
    "stats/thresholds": "stats/test_thresholds",
    "stats/person_counts": "stats/test_person_counts",
    "stats/intervals": "stats/test_limits",
    "stats/clustered": "stats/test_clustered",
    "stats/mover": "stats/test_mover",
    "metrics/error_kind": "metrics/test_error_rates",
    "metrics/error_rates": "metrics/test_error_rates",
    "metrics/thresholds": "metrics/test_error_rates",
    "metrics/certification": "metrics/test_certification",
    "checks/piled_scores": "checks/test_piled_scores",
    "scoring/explicit": "scoring/test_explicit",
    "scoring/similarity": "scoring/test_similarity",
    "scoring/all_pairs/impostors": "scoring/test_counting",
    "scoring/all_pairs/passes": "scoring/test_passes",
    "scoring/all_pairs/tiles": "scoring/test_passes",
    "scoring/all_pairs/window": "scoring/test_passes",
    "scoring/all_pairs/layout": "scoring/test_passes",
    "scoring/all_pairs/sketch": "scoring/test_screens",
    "auditing/account": "auditing/test_places",
    "auditing/certificates": "auditing/test_certificates",
    "auditing/countings": "auditing/test_countings",
    "auditing/rises": "auditing/test_rises",
    "auditing/searches": "auditing/test_searches",
    "auditing/suspects": "auditing/test_suspects",
    "auditing/gate": "auditing/test_judge",
    "auditing/rules": "auditing/test_rules",
    "auditing/vetoes": "auditing/test_vetoes",
}
EQUIVALENT, RECORD = Path(".ci/equivalent-mutants.txt"), Path("mutants/killers.json")
# Polars' threads do not survive a fork, and a child would wait on them for ever.
NUMPY_SORT = """
def seen_before(*columns):
    rows = np.stack(columns, axis=1)
    return ~np.isin(np.arange(len(rows)), np.unique(rows, axis=0, return_index=True)[1])
"""
OUTCOMES = ("killed", "timed out", "equivalent", "wording", "unexplained")
UNTOUCHED = (
    m.Annotation() | m.Decorator() | m.ClassDef(bases=[m.Arg(m.Name("Protocol"))]) | m.Call(m.Name("len"))
)


class Mutant(NamedTuple):
    """`lines` are those of its statement, if that is in a function's body. `prose` is text with a space."""

    key: str
    source: str
    lines: set[int]
    prose: bool


class Mutator(cst.CSTVisitor):
    METADATA_DEPENDENCIES = (WhitespaceInclusivePositionProvider,)

    def __init__(self, file, source):
        self.file, self.lines, self.parents, self.mutants = file, source.splitlines(True), [], []
        MetadataWrapper(cst.parse_module(source), unsafe_skip_copy=True).visit(self)

    def on_visit(self, node):
        self.parents.append(node)
        if m.matches(node, UNTOUCHED):
            return False
        for kind, name, operator in mutation_operators:
            for changed in operator(node) if isinstance(node, kind) else ():
                self.add(
                    node, changed, prose=name.startswith("string.") and " " in getattr(node, "value", "")
                )
        return True

    def on_leave(self, node):
        self.parents.pop()

    def span(self, node):
        return self.get_metadata(WhitespaceInclusivePositionProvider, node)

    def add(self, node, changed, prose):
        start, end, lines = self.span(node).start, self.span(node).end, self.lines
        text = self.parents[0].code_for_node(changed)
        text = lines[start.line - 1][: start.column] + text + lines[end.line - 1][end.column :]
        old = [line.strip() for line in lines[start.line - 1 : end.line]]
        new = [line.strip() for line in text.splitlines()]
        change = " ".join(line for line in new if line not in old)
        change = change or "without " + " ".join(line for line in old if line not in new)
        names = [each.name.value for each in self.parents if isinstance(each, cst.FunctionDef | cst.ClassDef)]
        reach = set()
        if any(isinstance(each, cst.FunctionDef) and each.body in self.parents for each in self.parents):
            span = self.span([each for each in self.parents if isinstance(each, cst.BaseStatement)][-1])
            reach = set(range(span.start.line, span.end.line))
        source = "".join([*lines[: start.line - 1], text, *lines[end.line :]])
        key = f"{self.file} {'.'.join(names) or '-'}: {change.split('  # ')[0]}"
        self.mutants.append(Mutant(key, source, reach, prose))


def module_of(file):
    return sys.modules[f"evenface.{file.replace('/', '.')}"]


def load(file, source):
    """Runs the source as this module, and renews whatever others have imported from it."""
    names = vars(module_of(file))
    old = dict(names)
    exec(compile(source, names["__file__"], "exec"), names)
    renewed = [name for name in old if names[name] is not old[name]]
    for package, other in list(sys.modules.items()):
        for name in renewed if package.startswith(("evenface", "tests")) else ():
            if vars(other).get(name) is old[name]:
                vars(other)[name] = names[name]


def call(test):
    test.function(**(test.callspec.params if hasattr(test, "callspec") else {}))


def lines_run(test, file):
    lines, module = set(), module_of(file)

    def note(frame, *_):
        if frame.f_code.co_filename == module.__file__:
            lines.add(frame.f_lineno)
            return note
        return None

    for value in vars(module).values():
        getattr(value, "cache_clear", int)()
    sys.settrace(note)
    call(test)
    sys.settrace(None)
    return lines


def cost(test):
    call(test)  # which fills the oracles' caches
    start = time.process_time()
    call(test)
    return time.process_time() - start


def first_to_fail(file, source, tests):
    """The test's name; or "timed out", after two seconds of processor time in one test; or None."""
    passed = RawValue("i")
    if not (child := os.fork()):
        try:
            resource.setrlimit(resource.RLIMIT_AS, (2**32, 2**32))
            load(file, source)
            for test in tests:
                signal.alarm(60)
                signal.setitimer(signal.ITIMER_PROF, 2)
                call(test)
                passed.value += 1
        finally:
            os._exit(0)
    ending = -os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert ending != signal.SIGALRM, "a test hangs in a forked process"
    if ending == signal.SIGPROF:
        return "timed out"
    return tests[passed.value].nodeid if passed.value < len(tests) else None


class Run:
    def __init__(self, files, survivors):
        self.files, self.survivors, self.totals, self.faults = files, survivors, {}, []
        self.killers = json.loads(RECORD.read_text()) if RECORD.exists() else {}
        self.equivalent = {line for line in EQUIVALENT.read_text().splitlines() if line and line[0] != "#"}

    def pytest_runtestloop(self, session):
        assert not session.testsfailed
        load("core/sorting", NUMPY_SORT)
        warnings.simplefilter("error")
        quickest = sorted(session.items, key=cost)
        gc.freeze()  # or each child copies the parent's memory to collect garbage in it
        for file in self.files:
            tests = [test for test in quickest if test.nodeid.startswith(f"tests/{TESTS[file]}.py")]
            self.mutate(file, {test: lines_run(test, file) for test in tests})
            RECORD.parent.mkdir(exist_ok=True)
            RECORD.write_text(json.dumps(self.killers))
        return True

    def mutate(self, file, reached):
        source = Path(module_of(file).__file__).read_text()
        assert first_to_fail(file, source, list(reached)) is None, f"the tests fail on {file} unchanged"
        unused = {key for key in self.equivalent if key.startswith(f"{file} ")}
        self.totals[file], last, seen = Counter(), None, Counter()
        for mutant in Mutator(file, source).mutants:
            seen[mutant.key] += 1
            name = f"{mutant.key} {seen[mutant.key]}"
            killer = self.killers.get(name)
            if not (killer and self.survivors):
                tests = [test for test, lines in reached.items() if lines & mutant.lines or not mutant.lines]
                tests.sort(key=lambda test: (test.nodeid != killer, test.nodeid != last))
                killer = self.killers[name] = first_to_fail(file, mutant.source, tests)
            if killer:
                outcome, last = "timed out" if killer == "timed out" else "killed", killer
            elif mutant.key in self.equivalent:
                outcome = "equivalent"
                unused.discard(mutant.key)
            else:
                outcome = "wording" if mutant.prose else "unexplained"
            self.totals[file][outcome] += 1
            if outcome == "unexplained":
                self.fault(mutant.key)
        for key in sorted(unused):
            self.fault(f"Listed as equivalent, but killed or gone: {key}")

    def fault(self, text):
        self.faults.append(text)
        print(text, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog=".ci/mutate", description=__doc__)
    parser.add_argument("files", nargs="*", default=TESTS, help="some of the files, such as stats/mover")
    parser.add_argument("--survivors", action="store_true", help="skip those that the last run killed")
    run = Run(**vars(parser.parse_args()))
    code = pytest.main(
        ["-qq", "-s", "--assert=plain", *sorted({f"tests/{TESTS[f]}.py" for f in run.files})], [run]
    )
    print(f"{'':28}", *(f"{name:>11}" for name in ("mutants", *OUTCOMES)))
    for file, counts in [*run.totals.items(), ("all", sum(run.totals.values(), Counter()))]:
        print(
            f"{file:28}", *(f"{count:11}" for count in (counts.total(), *map(counts.__getitem__, OUTCOMES)))
        )
    sys.exit(code or bool(run.faults))
