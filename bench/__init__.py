"""Benchmarks of rowfold beside its peers. Run them with `make bench`."""
