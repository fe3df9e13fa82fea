"""The linear and mixed-integer models, and their interface to HiGHS."""
