// Text that the reader has selected must not change under the selection.

import { useEffect, useRef, useState } from "preact/hooks";

/** Whether the reader has selected text in an element that a selector matches. The line to copy never changes. */
export function useSelecting(selector = "body"): boolean {
  const [isSelecting, setSelecting] = useState(false);
  useEffect(() => {
    const onChange = (): void => {
      const selection = getSelection();
      const touches = (each: string): boolean =>
        Array.from(document.querySelectorAll(each)).some((element) => selection?.getRangeAt(0).intersectsNode(element));
      setSelecting(selection?.isCollapsed === false && touches(selector) && !touches("#curl"));
    };
    document.addEventListener("selectionchange", onChange);
    return () => document.removeEventListener("selectionchange", onChange);
  }, [selector]);
  return isSelecting;
}

/** A value, or what it was when `isHeld` became true. */
export function useHeld<T>(value: T, isHeld: boolean): T {
  const held = useRef(value);
  if (!isHeld) held.current = value;
  return held.current;
}
