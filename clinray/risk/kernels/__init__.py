"""The work that TM-HGNN does for every word node: fused and compiled on a CPU, plain torch elsewhere."""
