"""PMML export: `fields` and `predicates` encode the bins, and `document` assembles the model."""
