import type { JsonObject } from "../../util/json.ts";

/**
 * A map makes one list for each port, and leaves out an item that gives the port no value. So if one item gives `a` and
 * `b`, and another only `a`, the same index in both lists is no longer the same item.
 */
export class ListAlignment {
  /** Each set of ports that some item gave. */
  readonly #shapes = new Map<string, string[]>();

  add(result: JsonObject): void {
    const ports = Object.keys(result).filter((port) => result[port] !== undefined);
    this.#shapes.set(JSON.stringify(ports.sort()), ports);
  }

  /** Two ports that one item gave together and another did not, among those that `counts` accepts. */
  misaligned(counts: (port: string) => boolean = () => true): [string, string] | undefined {
    const company = new Map<string, Set<string>>();
    for (const shape of this.#shapes.values()) {
      const ports = new Set(shape.filter(counts));
      const compared = new Set<Set<string>>();
      for (const port of ports) {
        const earlier = company.get(port);
        if (!earlier) company.set(port, ports);
        if (!earlier || compared.has(earlier)) continue;
        compared.add(earlier);
        const other = [...ports, ...earlier].find((each) => ports.has(each) !== earlier.has(each));
        if (other !== undefined) return [port, other];
      }
    }
    return undefined;
  }
}
