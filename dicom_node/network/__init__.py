"""DICOM and HTTP on the wire."""
