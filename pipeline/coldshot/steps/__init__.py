"""The work of each stage: from stored inputs, through the methods, to what the stage writes."""
