import { isJsonObject, type JsonObject } from "../json.ts";
import { field, textField, textsField } from "./fields.ts";

// 1.0 wraps each scheme in a key that names its kind. Earlier versions have a `type`.
const KIND_OF_WRAPPER = {
  httpAuthSecurityScheme: "http",
  apiKeySecurityScheme: "apikey",
  oauth2SecurityScheme: "oauth2",
  openIdConnectSecurityScheme: "openidconnect",
  mtlsSecurityScheme: "mutualtls",
};

function describe(name: string, scheme: unknown): string {
  const [wrapper, wrappedKind] = Object.entries(KIND_OF_WRAPPER).find(([key]) => field(scheme, key)) ?? [];
  const body = wrapper ? field(scheme, wrapper) : scheme;
  switch (wrappedKind ?? textField(scheme, "type").toLowerCase()) {
    case "http":
      return `HTTP ${textField(body, "scheme").toLowerCase()} authentication`;
    case "apikey":
      return `an API key in the ${textField(body, "location") || textField(body, "in")} ${textField(body, "name")}`;
    case "oauth2":
      return field(field(body, "flows"), "clientCredentials")
        ? "OAuth 2 client credentials (oauth2)"
        : "OAuth 2 (oauth2)";
    case "openidconnect":
      return "OpenID Connect";
    case "mutualtls":
      return "mutual TLS";
    default:
      return name;
  }
}

/** Each way to authenticate that a card offers, in words. */
export function readSecurity(card: JsonObject): string[] {
  const schemes = field(card, "securitySchemes");
  const described = Object.entries(isJsonObject(schemes) ? schemes : {}).map(([name, body]) => describe(name, body));
  const oldest = textsField(field(card, "authentication"), "schemes").filter(
    (name) => !/^(?:public|none)$/i.test(name),
  );
  return [...described, ...oldest];
}
