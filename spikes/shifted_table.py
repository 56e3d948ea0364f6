"""Is a case table caught when a lost line shifts every later row up by one? Exits with 0 if so."""

import sys

from sculpt.geometry.cases import cube_cases
from sculpt.geometry.proof import CUBE, faults

LOST = 100

table = cube_cases()
shifted = (*table[:LOST], *table[LOST + 1 :], ())
failing_before = [case for case, row in enumerate(table) if faults(CUBE, case, row)]
failing_after = [case for case, row in enumerate(shifted) if faults(CUBE, case, row)]
moved = [case for case in range(256) if shifted[case] != table[case]]

print(f"The real table fails in {len(failing_before)} of 256 cases.")
print(f"Losing row {LOST} changes {len(moved)} cases, and {len(failing_after)} fail. Case {LOST} has:")
for fault in faults(CUBE, LOST, shifted[LOST]):
    print(f"  {fault}")

caught = not failing_before and failing_after == moved
print("Caught: every changed case fails, and no other." if caught else "Not caught.")
sys.exit(0 if caught else 1)
