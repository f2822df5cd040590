"""The version, where a report can name it without importing the whole package."""

VERSION = "0.1.0"
