// A scored file. A claim is known by its place in the ranking, from 0.

const textAt = (coded, at) => coded.texts[coded.codes[at]];

function runningTotal(values, order) {
  if (!values) return null;
  const totals = new Float64Array(order.length + 1);
  order.forEach((at, place) => (totals[place + 1] = totals[place] + values[at]));
  return totals;
}

export class Claims {
  constructor(data) {
    this.data = data;
    this.length = data.order.length;
    this.identifier = data.columns.find((column) => column.name === data.identifier);
    // Entry n of each is the total over the best n claims.
    this.frauds = runningTotal(data.probability, data.order);
    this.savings = runningTotal(data.saving, data.order);
  }

  figure(name, place) {
    return this.data[name]?.[this.data.order[place]];
  }

  name(place) {
    const id = this.identifier && textAt(this.identifier, this.data.order[place]).trim();
    return id || `Row ${this.figure("row", place)}`;
  }

  // The server sends lists of several entries a claim end to end.
  #entries(list, place) {
    const width = list.length / this.length;
    return list.slice(this.data.order[place] * width, (this.data.order[place] + 1) * width);
  }

  reasons(place) {
    const { texts, codes } = this.data.reasons;
    return this.#entries(codes, place).map((code) => texts[code]).filter(Boolean);
  }

  bars(place) {
    const parts = this.#entries(this.data.bar_parts, place);
    return this.#entries(this.data.bar_inputs, place).map((position, index) => {
      const input = this.data.inputs[position];
      return { name: input.name, value: textAt(input, this.data.order[place]), part: parts[index] };
    });
  }

  cells(place) {
    return this.data.columns.map((column) => [column.name, textAt(column, this.data.order[place])]);
  }

  // The places of claims with this text in a cell or a reason. An exact identifier comes first.
  matching(query) {
    const { order, columns, reasons } = this.data;
    const wanted = query.trim().toLowerCase();
    const places = order.map((_, place) => place);
    if (!wanted) return places;
    const found = new Uint8Array(this.length);
    for (const { texts, codes } of [...columns, reasons]) {
      const hits = texts.map((text) => text.toLowerCase().includes(wanted));
      if (!hits.includes(true)) continue;
      const width = codes.length / this.length;
      for (let at = 0; at < codes.length; at++) if (hits[codes[at]]) found[Math.floor(at / width)] = 1;
    }
    const named = (place) => this.name(place).toLowerCase() === wanted;
    const matches = places.filter((place) => found[order[place]] || named(place));
    return [...matches.filter(named), ...matches.filter((place) => !named(place))];
  }
}
