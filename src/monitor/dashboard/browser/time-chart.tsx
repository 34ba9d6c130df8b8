// A chart that can be read, and narrowed, by mouse, touch and keyboard.

import type { RefObject, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { ALERT } from "../../../render/colours.js";
import { nameText } from "../../../render/format.js";
import type { Range } from "../../query/cell-source.js";
import type { Point, Series } from "../shapes.js";
import { change, go, Link, rangeChange } from "./address.js";
import { addressOfMarker, Markers } from "./history.js";
import { Card } from "./parts.js";
import { dataOf, MARGINS, middleOf, optionsOf, type Picture, USUAL, usualBands } from "./plot.js";
import { addressOf, type Column, PointTable, Readout, spoken } from "./readout.js";
import { chosenZone, instantText } from "./times.js";

/** How many of the markers of a chart are listed under it. */
const MAX_LISTED = 3;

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
  const shape = JSON.stringify([picture.lines, chosenZone()]);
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

function Legend(picture: Picture): VNode {
  const { lines, limits = [] } = picture;
  const keys = [
    ...lines.map(({ name, title, colour, dashed }) => ({
      name,
      title,
      look: `2px ${dashed ? "dashed" : "solid"} ${colour}`,
    })),
    ...limits.map((limit) => ({ name: `limit ${limit}`, title: undefined, look: `2px solid ${ALERT}` })),
    ...(usualBands(picture).length > 0
      ? [{ name: "usual", title: "What a learned rule takes for usual", look: `10px solid ${USUAL}55` }]
      : []),
  ];
  return (
    <ul class="legend">
      {keys.map(({ name, title, look }) => (
        <li key={name} title={title}>
          <span class="key" style={{ borderTop: look }} /> {name}
        </li>
      ))}
    </ul>
  );
}

/** A link above each marker's line. */
function Flags({ series: { from, to, markers } }: { series: Series }): VNode {
  return (
    <div class="flags" style={{ margin: `0 ${MARGINS.right}px 0 ${MARGINS.left}px` }}>
      {markers.map((marker, k) => (
        <span key={k} style={{ left: `${(100 * (marker.time - from)) / (to - from)}%` }}>
          <Link to={addressOfMarker(marker)} title={`${instantText(marker.time)}: ${nameText(marker.text, 200)}`}>
            ⚑
          </Link>
        </span>
      ))}
    </div>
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
      {isWide && <Flags series={picture.series} />}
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
      {isWide && <Markers markers={picture.series.markers.slice(-MAX_LISTED)} />}
      <PointTable title={title} points={points} columns={columns} />
    </Card>
  );
}
