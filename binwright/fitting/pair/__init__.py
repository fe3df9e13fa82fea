"""`bw.fit_2d`: rectangular bins over two columns."""
