"""`bw.obwoe`: the whole-table interface of the R package OptimalBinningWoE."""
