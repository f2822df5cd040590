"""The continuous model of Chen, Hooker and Leben (sections 4 to 7), for any groups and any benefits."""
