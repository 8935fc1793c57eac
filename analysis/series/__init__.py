"""DICOM files to one checked volume."""
