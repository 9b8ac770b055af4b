"""One file per model, named in `clinray.risk.settings.MODELS` and imported only when it is used."""
