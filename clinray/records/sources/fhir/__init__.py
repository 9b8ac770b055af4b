"""FHIR R4: a bulk export, or a folder of Bundles."""
