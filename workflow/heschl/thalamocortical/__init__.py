"""The thalamocortical circuit: clustering, storage, recall and recognition."""
