"""Calls functions in other processes, on this machine or on a cluster, for `run` and `fit`.

Every call goes through a `WorkerProcess`. Only the threads that feed these differ: joblib's in
`local`, and Dask's in `cluster`.
"""
