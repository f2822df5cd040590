"""The paper's continuous model, its figures and its findings."""
