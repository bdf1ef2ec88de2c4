/**
 * A message does not fit a skill's ports. A server answers it with `InvalidParams`, and runs nothing.
 *
 * @example if (error instanceof PartBindingError) console.log(error.port, error.message);
 */
export class PartBindingError extends Error {
  override readonly name = "PartBindingError";
  /** The port at fault. Unset where a part fits no port at all. */
  readonly port: string | undefined;

  constructor(message: string, port?: string) {
    super(message);
    this.port = port;
  }
}

/** A file's media type is not among the skill's input modes. The protocol has an error of its own for that. */
export class MediaTypeError extends PartBindingError {}
