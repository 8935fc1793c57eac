"""Images to numbers: volumes, organ outlines, quality checks and radiomics."""
