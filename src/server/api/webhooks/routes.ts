import type { RevocationIndex } from "../../../authn/revocation-index.ts";
import { SUBJECT_ACCESS_REVIEWS } from "../../../model/types/authorization.ts";
import { REVOCATION_WEBHOOK_PATH } from "../../../model/types/kubevouch.ts";
import type { Catalog } from "../../../registry/catalog.ts";
import type { CreateHandler } from "../../../registry/create-handler.ts";
import { apiAudiencesOf, type ServerOptions } from "../../config/options.ts";
import type { PathRoutes } from "../paths.ts";
import { ApiReview } from "./api-review.ts";
import { authorizationWebhook } from "./authorization.ts";
import { AUTHORIZATION_WEBHOOK_PATH, TOKEN_WEBHOOK_PATH } from "./names.ts";
import { revocationWebhook } from "./revocation.ts";
import { tokenWebhook } from "./token.ts";

interface Parts {
  readonly options: ServerOptions;
  readonly catalog: Catalog;
  readonly handlers: ReadonlyMap<string, CreateHandler>;
  readonly revocations: RevocationIndex;
}

const TOKEN_REVIEWS = "tokenreviews.authentication.k8s.io";

/** The endpoints that a kube-apiserver can ask. */
export function addWebhooks(paths: PathRoutes, { options, catalog, handlers, revocations }: Parts): void {
  paths.addPost(REVOCATION_WEBHOOK_PATH, revocationWebhook(revocations));
  paths.addPost(
    TOKEN_WEBHOOK_PATH,
    tokenWebhook(new ApiReview(catalog, handlers, TOKEN_REVIEWS), apiAudiencesOf(options)),
  );
  paths.addPost(
    AUTHORIZATION_WEBHOOK_PATH,
    authorizationWebhook(new ApiReview(catalog, handlers, SUBJECT_ACCESS_REVIEWS)),
  );
}
