import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { HEADERS } from "./wire.ts";

const HEADER_LINES = Object.entries(HEADERS).map(([name, value]) => `${name}: ${value}\r\n`);

/** One kept-alive connection. `fetch` takes more CPU than the faster servers do, and so could not keep them busy. */
export class Connection {
  readonly #socket: Socket;
  readonly #head: string;
  #received = "";
  #onData: (() => void) | undefined;
  #onEnd: ((error: Error) => void) | undefined;

  static async open(url: string): Promise<Connection> {
    const connection = new Connection(new URL(url));
    await once(connection.#socket, "connect");
    return connection;
  }

  private constructor({ hostname, port, host, pathname }: URL) {
    this.#head = `POST ${pathname} HTTP/1.1\r\nhost: ${host}\r\n${HEADER_LINES.join("")}`;
    this.#socket = connect({ host: hostname, port: Number(port), noDelay: true })
      .on("data", (bytes) => {
        this.#received += bytes.toString("latin1");
        this.#onData?.();
      })
      .on("error", (error) => this.#onEnd?.(error))
      .on("close", () => this.#onEnd?.(new Error(`The server closed the connection after: ${this.#received}`)));
  }

  get isOpen(): boolean {
    return this.#socket.readyState === "open";
  }

  /** The body of the response, which must state its length. */
  post(body: string): Promise<string> {
    return this.#send(body, (received) => {
      const start = received.indexOf("\r\n\r\n") + 4;
      if (start < 4) return undefined;
      const length = /^HTTP\/1\.1 200 .*?content-length: (\d+)/is.exec(received)?.[1];
      if (!length) throw new Error(`The response is not a 200 of a stated length: ${received.slice(0, 500)}`);
      return received.length - start < Number(length) ? undefined : received.slice(start);
    });
  }

  /** Reads a response until it has some text, and leaves it open. */
  postUntil(body: string, text: string): Promise<string> {
    return this.#send(body, (received) => {
      if (!received.startsWith("HTTP/1.1 200 ")) throw new Error(`The server refused: ${received.slice(0, 500)}`);
      return received.includes(text) ? received : undefined;
    });
  }

  close(): void {
    this.#socket.destroy();
  }

  #send(body: string, read: (received: string) => string | undefined): Promise<string> {
    return new Promise((resolve, reject) => {
      this.#received = "";
      this.#onEnd = reject;
      this.#onData = () => {
        try {
          const result = read(this.#received);
          if (result !== undefined) resolve(result);
        } catch (error) {
          reject(error);
        }
      };
      this.#socket.write(`${this.#head}content-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
    });
  }
}
