"""The models that TM-HGNN is compared with, one to a file."""
