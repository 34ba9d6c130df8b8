// A chart that can be read, and narrowed, by mouse, touch and keyboard.

import type { RefObject, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { ALERT } from "../../../render/colours.js";
import type { Range } from "../../query/cell-source.js";
import type { Point } from "../shapes.js";
import { change, go, Link, rangeChange } from "./address.js";
import { Card } from "./parts.js";
import { dataOf, middleOf, optionsOf, type Picture } from "./plot.js";
import { addressOf, type Column, PointTable, Readout, spoken } from "./readout.js";
import { isUtc } from "./times.js";

interface ChartProps extends Picture {
  title: string;
  /** The figures that a point is read for. */
  columns: readonly Column[];
  note?: string | false;
  isWide?: boolean;
}

/** Narrows the view to the points that a drag has touched. */
function narrowTo(points: readonly Point[], { from, to }: Range): void {
  const touched = points.filter(({ slot, end }) => end > from && slot < to);
  const range = { from: touched[0]?.start ?? Math.floor(from), to: touched.at(-1)?.end ?? Math.ceil(to) };
  change(rangeChange(range));
}

/** Keeps a plot in an element, at its width. It is made anew only when its lines change. */
function usePlot(holder: RefObject<HTMLElement | null>, picture: Picture, height: number): RefObject<uPlot | null> {
  const plot = useRef<uPlot>(null);
  const current = useRef(picture);
  current.current = picture;
  const shape = JSON.stringify([picture.lines, isUtc()]);
  useLayoutEffect(() => {
    const element = holder.current as HTMLElement;
    const options = optionsOf(
      () => current.current,
      (range) => narrowTo(current.current.series.points, range),
    );
    const own = new uPlot({ ...options, width: element.clientWidth, height }, dataOf(current.current), element);
    const sizes = new ResizeObserver(() => own.setSize({ width: element.clientWidth, height }));
    const scheme = matchMedia("(prefers-color-scheme: dark)");
    sizes.observe(element);
    scheme.onchange = () => own.redraw();
    plot.current = own;
    return () => {
      sizes.disconnect();
      scheme.onchange = null;
      own.destroy();
    };
  }, [shape]);
  useLayoutEffect(() => plot.current?.setData(dataOf(picture)), [picture.series]);
  return plot;
}

function Legend({ lines, limits = [] }: Picture): VNode {
  const keys = [...lines, ...limits.map((limit) => ({ name: `limit ${limit}`, colour: ALERT, dashed: false }))];
  return (
    <ul class="legend">
      {keys.map(({ name, colour, dashed }) => (
        <li key={name}>
          <span class="key" style={{ borderTop: `2px ${dashed ? "dashed" : "solid"} ${colour}` }} /> {name}
        </li>
      ))}
    </ul>
  );
}

export function TimeChart({ title, columns, note, isWide, ...picture }: ChartProps): VNode {
  const { points } = picture.series;
  const holder = useRef<HTMLDivElement>(null);
  const plot = usePlot(holder, picture, isWide ? 280 : 190);
  /** The point that is being read. It is known by its end, since new points move the others along. */
  const [cursor, setCursor] = useState<{ end: number; isTouch?: boolean }>();
  const pressed = useRef({ x: 0, isTouch: false });
  const at = points.findIndex(({ end }) => end === cursor?.end);
  const point: Point | undefined = points[at];

  const nearest = ({ clientX }: MouseEvent): Point | undefined => {
    const time = plot.current?.posToVal(clientX - plot.current.over.getBoundingClientRect().left, "x") ?? NaN;
    return points.toSorted((a, b) => Math.abs(middleOf(a) - time) - Math.abs(middleOf(b) - time))[0];
  };
  const read = (next: Point | undefined, isTouch?: boolean): void => setCursor(next && { end: next.end, isTouch });
  const onPointer = (event: PointerEvent): void => {
    const isTouch = event.pointerType === "touch";
    if (event.type === "pointerdown") pressed.current = { x: event.clientX, isTouch };
    read(nearest(event), isTouch);
  };
  const onClick = (event: MouseEvent): void => {
    const clicked = nearest(event);
    if (clicked && !pressed.current.isTouch && Math.abs(event.clientX - pressed.current.x) < 6) go(addressOf(clicked));
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const from = at < 0 ? points.length : at;
    const to = { ArrowLeft: from - 1, ArrowRight: from + 1, Home: 0, End: points.length }[event.key];
    if (to !== undefined) read(points[Math.max(0, Math.min(points.length - 1, to))]);
    else if (event.key === "Enter" && point) go(addressOf(point));
    else if (event.key === "Escape") read(undefined);
    else return;
    event.preventDefault();
  };

  const x = point && plot.current ? plot.current.over.offsetLeft + plot.current.valToPos(middleOf(point), "x") : 0;
  const width = holder.current?.clientWidth ?? 0;
  return (
    <Card title={title} isWide={isWide} note={note}>
      <Legend {...picture} />
      <div class="chart">
        <div
          ref={holder}
          tabIndex={0}
          role="slider"
          aria-label={`${title}. The arrow keys read it, and Enter narrows to a point.`}
          aria-valuemin={0}
          aria-valuemax={Math.max(0, points.length - 1)}
          aria-valuenow={Math.max(0, at)}
          aria-valuetext={point ? spoken(point, columns) : "no point chosen"}
          onPointerDown={onPointer}
          onPointerMove={onPointer}
          onPointerLeave={({ pointerType }) => pointerType !== "touch" && read(undefined)}
          onBlur={() => !cursor?.isTouch && read(undefined)}
          onClick={onClick}
          onKeyDown={onKeyDown}
        />
        {point && <div class="cursor" style={{ left: `${x}px`, height: plot.current?.over.style.height }} />}
        {point && (
          <div
            class={cursor?.isTouch ? "readout" : "readout floating"}
            style={x > width / 2 ? { right: `${width - x + 12}px` } : { left: `${x + 12}px` }}
          >
            <Readout point={point} columns={columns} />
            {cursor?.isTouch && <Link to={addressOf(point)}>Show only this</Link>}
          </div>
        )}
      </div>
      <PointTable title={title} points={points} columns={columns} />
    </Card>
  );
}
