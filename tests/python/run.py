"""Runs the test modules that it is given, and counts as the other test programs do."""

import sys
import unittest

tests = unittest.defaultTestLoader.loadTestsFromNames(sys.argv[1:])
result = unittest.TextTestRunner().run(tests)
faults = result.failures + result.errors
failed = len({getattr(test, "test_case", test).id() for test, _ in faults})  # not their subtests
skipped = len(result.skipped)
for test, reason in result.skipped:
    print(f"skipped {test.id()}: {reason}")
print(f"{result.testsRun - failed - skipped} passed, {failed} failed, {skipped} skipped")
sys.exit(failed > 0)
