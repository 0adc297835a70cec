// The data that page.cc and summary.cc put in the page. A `Ref` is a position in the pool, an
// array that holds each string, column and diagram once.

type Ref = number;

interface Item {
  title: string;
  tag: string;
  alarming: boolean;
  figure: string;
  text: string;
  details: string[];
  ops: number[];
}

/** One with a hint gets a tile; the others share a line. */
interface Fact {
  label: string;
  value: string;
  hint: string;
}

type Segment = [device: string, ops: number, cost: number, unsupported: boolean];

interface Summary {
  label: string;
  model: string;
  target: string;
  caveat: string;
  headline: string;
  devices: Fact[];
  facts: Fact[];
  /** False if some device has no costs, so that only the count of ops can weigh a segment. */
  costsCompare: boolean;
  segments: Segment[];
  sections: { heading: string; items: Item[] }[];
  notes: string[];
}

type TextKey =
  | "position" | "op" | "output" | "shape" | "inputs" | "device" | "supported" | "why" | "reason"
  | "verdicts" | "parts" | "module" | "predicted" | "actual" | "change" | "confidence" | "doubt";
type NumberKey = "segment" | "cost" | "ms" | "measured_ms" | "flops" | "bytes";
type Unit = "count" | "bytes" | "ms" | "share";

interface Diagram {
  label: string;
  preferred: boolean;
  svg: Ref;
  /** For the element whose id is "part-N": its plan, and its ops as pairs of first and last. */
  parts: { plan: number; runs: [number, number][] }[];
}

interface Plan extends Summary {
  /** Columns of references to strings, one for each op. */
  texts: Record<TextKey, Ref>;
  /** Columns of numbers, null where unknown. */
  numbers: Record<NumberKey, Ref>;
  figures: { key: string; label: string; unit: Unit; column: Ref }[];
  /** A column of the ops that each op reads. */
  producers: Ref;
  diagrams: Diagram[];
}

interface ReportData {
  schema: 1;
  choice: string;
  first: number;
  plans: Plan[];
}

type Op = Record<TextKey, string> &
  Record<NumberKey, number | null> & {
    index: number;
    figures: (number | null)[];
    producers: number[];
  };

/** A column of the op table. */
interface Column {
  key: string;
  label: string;
  /** A track size for the table's grid. */
  width: string;
  value: (op: Op) => string | number | null;
  /** Set for a number, which is aligned right and sorts largest first. */
  unit?: Unit;
}

interface State {
  plan: number;
  /** The label of the diagram that the reader chose, or empty. */
  diagram: string;
  weigh: "cost" | "ops";
  /** The ops of the segment or shape that was clicked. */
  scope: { label: string; ops: Set<number> } | null;
  device: string;
  type: string;
  cause: Item | null;
  search: string;
  sort: { key: string; descending: boolean };
  current: number | null;
}
