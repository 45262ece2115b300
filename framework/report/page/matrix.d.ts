// What a matrix adds to the types in types.d.ts. matrix_page.cc writes this data.

interface Reading {
  at_least?: boolean;
  /** Describes the value's flaw, if it has one. */
  reason?: string;
}

interface Cell {
  label: string;
  /** Only the first cell of each square has this. */
  square?: SquareSummary;
}

/** One scheduler on one workload, over all the seeds. */
interface SquareSummary {
  /** The mean of the headline figure. */
  value: number | null;
  at_least: boolean;
  mark: "" | "best" | "worst";
  /** The value's place in its row, from 0 to 1. */
  height: number | null;
  /** Describes the workload. Only the first square of each row has this. */
  about: string;
  seeds: number;
  /** False if the cells have only their headline figure. */
  in_full: boolean;
  change: "" | "better" | "worse" | "regression" | "not compared";
  changes: string[];
}

interface MatrixSquare {
  summary: SquareSummary;
  cells: Cell[];
}
