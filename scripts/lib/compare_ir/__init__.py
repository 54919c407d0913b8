"""Compares what two builds of the plugin make of the same inputs; see scripts/compare-ir."""
