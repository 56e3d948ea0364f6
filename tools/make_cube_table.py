"""Writes sculpt/geometry/cube_cases.json by having VTK mesh each of the 256 single cells.

Run it as `python tools/make_cube_table.py`. The numbering is that of `sculpt.geometry.cases.cube_cases`.
"""

import json
from pathlib import Path

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkFiltersCore import vtkMarchingCubes

from sculpt.geometry.proof import CUBE

TABLE = Path(__file__).resolve().parents[1] / "sculpt" / "geometry" / "cube_cases.json"
CREDIT = (
    "Read out of vtkMarchingCubes in VTK, the Visualization Toolkit. "
    "Copyright (c) 1993-2015 Ken Martin, Will Schroeder, Bill Lorensen."
)
EDGE_AT_MIDPOINT = {tuple(np.add(CUBE.corners[a], CUBE.corners[b]) / 2): edge for edge, (a, b) in enumerate(CUBE.edges)}


def mesh_cell(case: int) -> list[list[int]]:
    """VTK's triangles for one case, as triples of edge numbers."""
    # VTK's inside is above the level, and its points run x first, as our corners do. Values of 0 and 1
    # with the level halfway put each vertex exactly on the midpoint of its edge.
    values = np.array([case >> corner & 1 for corner in range(8)], np.float32)
    image = vtkImageData()
    image.SetDimensions(2, 2, 2)
    image.GetPointData().SetScalars(numpy_to_vtk(values, deep=True))
    mesher = vtkMarchingCubes()
    mesher.SetInputData(image)
    mesher.SetValue(0, 0.5)
    mesher.Update()
    surface = mesher.GetOutput()
    triangles = vtk_to_numpy(surface.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    return [[EDGE_AT_MIDPOINT[surface.GetPoint(point)] for point in triangle] for triangle in triangles]


def table_text() -> str:
    """The contents of the table file, one case a line."""
    rows = ",\n".join(f"    {json.dumps(mesh_cell(case))}" for case in range(256))
    return f'{{\n  "credit": "{CREDIT}",\n  "licence": "BSD-3-Clause",\n  "cases": [\n{rows}\n  ]\n}}\n'


if __name__ == "__main__":
    TABLE.write_text(table_text(), encoding="utf-8", newline="\n")
    print(f"Wrote {TABLE}")
