"""TM-HGNN, with the work for each word node fused and compiled on a CPU and in plain torch elsewhere."""
