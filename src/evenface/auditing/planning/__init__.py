"""`plan`: how large a test must be for its gate to pass. docs/gate.md describes the method.

`plan.py` calls the other files in this order.

1. `pilot`, `expectations` and `listing` read what the user has: a pilot, expected rates, a table of faces.
2. `assumptions` settles the true error rates and how errors cluster (`dependence`, `estimation`).
3. `demands` turns the gate's rules into ceilings on those rates.
4. `power` says how often a test of a given size (`cohorts`) meets them, from many of `simulation`'s tests.
5. `sizing` searches for the smallest test that is enough, and `allocation` shares out a budget of calls.
"""
