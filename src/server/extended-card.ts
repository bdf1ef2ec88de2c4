import type { AgentCard } from "@a2a-js/sdk";
import { type ServerCallContext, UnauthenticatedUser } from "@a2a-js/sdk/server";
import { checkShape } from "../util/check-shape.ts";
import { type AgentDescriptor, type Descriptor, descriptorFields } from "../util/descriptor.ts";
import type { Call } from "./http/call.ts";
import { cardFor, endpointUrl } from "./http/card.ts";
import type { Settings } from "./options.ts";

/**
 * What the extended card says besides the public one. Its skills are added to the public ones. They only describe:
 * what runs, and which ports a caller may set, is still the descriptor's to say.
 *
 * @example
 * const extendedCard: ExtendedCard = { skills: [{ id: "refund", description: "Refunds an order." }] };
 */
export type ExtendedCard = Partial<Pick<AgentDescriptor, "description" | "documentationUrl" | "skills">>;

const additionsSchema = descriptorFields.pick({ description: true, documentationUrl: true, skills: true }).partial();

function extend(descriptor: Descriptor, additions: unknown): AgentDescriptor {
  const { skills = [], ...given } = checkShape(additionsSchema, additions, "The extendedCard");
  const kept = descriptor.skills.map((skill) => ({ ...skill, ...skills.find(({ id }) => id === skill.id) }));
  return {
    ...descriptor,
    description: given.description ?? descriptor.description,
    documentationUrl: given.documentationUrl ?? descriptor.documentationUrl,
    skills: [...kept, ...skills.filter((skill) => !kept.some(({ id }) => id === skill.id))],
  };
}

/** Undefined where the host has set no extended card. A fixed one is checked now, and not at the first request. */
export function extendedCardOf(
  descriptor: Descriptor,
  settings: Settings,
): ((context: ServerCallContext) => Promise<AgentCard>) | undefined {
  const { extendedCard } = settings;
  if (extendedCard === undefined) return undefined;
  if (typeof extendedCard !== "function") extend(descriptor, extendedCard);

  return async (context) => {
    const caller = context.user ?? new UnauthenticatedUser();
    const additions = typeof extendedCard === "function" ? await extendedCard(caller) : extendedCard;
    return cardFor(extend(descriptor, additions), settings, endpointUrl(settings, (context as Call).address));
  };
}
