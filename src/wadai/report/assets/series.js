// The bars of a chart: their edges, and each layer's posts between them.
//
// A layer has a `selection` of posts, which the explorer's server counts between any edges, and it
// may have `stored` counts, `{ unit, times, values }`, which serve only edges that they fit.

import { DAY, edgesOf, lengthOf, placeIn, UNITS } from "./clock.js";
import { ask, data, sum } from "./data.js";

/** Read one column of a series that starts at `series.start` and follows the run's bins. */
export function onBins(series, column) {
  const first = placeIn(data.edges, series.start[0]);
  const values = series[column][0];
  return { unit: data.bin, times: data.edges.slice(first, first + values.length), values };
}

const fits = (stored, unit) =>
  stored.unit === unit || (DAY % lengthOf(stored.unit) === 0 && lengthOf(unit) % lengthOf(stored.unit) === 0);

const isCountable = (layer, unit) =>
  Boolean((data.live && layer.selection) || (layer.stored && fits(layer.stored, unit)));

/** Choose the finest unit that makes at most `most` bars, and at which the main layer is known. */
function chooseUnit(layer, [first, last], most, width) {
  const bars = (unit) => (last - first) / lengthOf(unit);
  const possible = (unit) => isCountable(layer, unit);
  // The run's own bins come first, as the tables and the usual range are in them.
  if (possible(data.bin) && bars(data.bin) >= 14 && bars(data.bin) <= width / 1.8) return data.bin;
  const finest = UNITS.find((unit) => bars(unit) <= most && possible(unit));
  return finest ?? layer.stored?.unit ?? UNITS.at(-1);
}

function edgesFor(unit, [first, last]) {
  if (unit !== data.bin) return edgesOf(unit, first, last);
  const low = Math.min(Math.max(0, placeIn(data.edges, first)), data.edges.length - 2);
  return data.edges.slice(low, Math.max(low, placeIn(data.edges, last - 1)) + 2);
}

function addUp({ times, values }, edges) {
  const sums = Array(edges.length - 1).fill(0);
  times.forEach((time, place) => {
    const bar = placeIn(edges, time);
    if (bar >= 0 && bar < sums.length) sums[bar] += values[place];
  });
  return sums;
}

/** Share out a level that is known by the run's bins. It is null where nothing is known. */
function levelBetween({ times, values }, edges) {
  const first = placeIn(data.edges, times[0]);
  const bounds = data.edges.slice(first, first + values.length + 1);
  const before = [0];
  for (const value of values) before.push(before.at(-1) + value);
  const upTo = (time) => {
    const bin = Math.min(placeIn(bounds, time), values.length - 1);
    return bin < 0
      ? 0
      : before[bin] + values[bin] * Math.min(1, (time - bounds[bin]) / (bounds[bin + 1] - bounds[bin]));
  };
  return edges
    .slice(1)
    .map((next, bar) => (next > bounds[0] && edges[bar] < bounds.at(-1) ? upTo(next) - upTo(edges[bar]) : null));
}

export async function barsOf({ layers, usual, mostBars = Infinity }, span, width) {
  // Intervals cannot be added up, so shares keep the run's bins.
  const unit = layers[0].estimate
    ? data.bin
    : chooseUnit(layers.at(-1), span, Math.min(mostBars, Math.max(width / 6, 110)), width);
  const edges = edgesFor(unit, span);
  const count = async (layer) => {
    const isStored = layer.stored && fits(layer.stored, unit);
    const values = isStored ? addUp(layer.stored, edges) : (await ask("counts", layer.selection, { edges })).posts;
    const estimated = (name) => {
      const byTime = new Map(layer.estimate.time.map((time, place) => [time, layer.estimate[name][place]]));
      return edges.slice(0, -1).map((time) => byTime.get(time) ?? null);
    };
    return {
      ...layer,
      values,
      ...(layer.estimate && { share: estimated("share"), low: estimated("low"), high: estimated("high") }),
    };
  };
  const counted = await Promise.all(layers.filter((layer) => isCountable(layer, unit)).map(count));
  const level = (column) => levelBetween(onBins(usual, column), edges);
  const gaps = data.gaps
    .map(([start, end]) => [Math.max(start, edges[0]), Math.min(end, edges.at(-1))])
    .filter(([start, end]) => start < end);
  const missedShare = (next, bar) =>
    sum(gaps.map(([start, end]) => Math.max(0, Math.min(end, next) - Math.max(start, edges[bar])))) /
    (next - edges[bar]);
  return {
    unit,
    edges,
    gaps,
    missed: gaps.length > 0 && edges.slice(1).map(missedShare),
    layers: counted,
    expected: usual && level("expected"),
    upper: usual && unit === data.bin && level("upper"),
  };
}
