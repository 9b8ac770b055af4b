"""The default model: TM-HGNN on top of a calibrated linear path."""
