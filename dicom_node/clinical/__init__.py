"""Where clinical data comes from: HL7 v2, FHIR and sheets."""
