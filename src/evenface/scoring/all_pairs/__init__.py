"""All pairs of some embeddings, in tiles: on threads, on a cluster or on a device.

`impostors.AllPairs` is the way in, and docs/methods.md says what is exact. The work is divided thus:

- A *block* (`blocks`) is the faces of one group, and `layout` works out who meets whom without scoring.
- A *pass* (`passes`) goes over all pairs once, as *jobs* that `runner` gives to threads or to a `cluster`.
- A job is scored a *tile* (`tiles`) at a time, by a matrix product that only *screens* the pairs: those
  within its error of a threshold are scored again exactly. `screens`, `sketch`, `integers` and `device` are
  cheaper products.
- A random sample of the pairs (`pilot`) says where each threshold is, and a pass keeps the scores in a narrow
  `window` about it.
- The *tail* is the highest-scoring pairs, which are listed. It holds all of a group pair's
  from its *floor* up. The *bulk* is a sample that stands for the scores below.
- At loose thresholds, `across` picks a sample of the pairs across groups, which only the FMR matrix shows.
- With very many small groups, `packed` puts many group pairs into one job.
"""
