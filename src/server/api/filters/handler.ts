// What the filters of the handler chain pass inward. It is read-only: a filter that learns more passes a new value.
import type { Awaitable } from "../../../base/async.ts";
import type { RequestInfo } from "../../../model/request-info.ts";
import type { StatusError } from "../../../model/status.ts";
import type { HttpRequest, HttpResponse } from "../../transport/http.ts";
import type { RequestAudit } from "../audit/request-audit.ts";

/** A request whose URL has not been parsed yet. */
export interface ReceivedRequest {
  readonly http: HttpRequest;
  readonly auditID: string;
  /** Adds a `Warning` header to the response. */
  readonly warn: (text: string) => void;
  /** Lets the metrics label the request with its resource, which they do only once it is authorized. */
  readonly onAuthorized: (requestInfo: RequestInfo) => void;
}

export interface ApiRequest extends ReceivedRequest {
  readonly requestInfo: RequestInfo;
  /** Set if the selectors were too large to parse. It is the answer if the request is authorized without them. */
  readonly selectorRefusal: StatusError | undefined;
  /** Undefined on a server without an audit log. */
  readonly audit: RequestAudit | undefined;
}

/** A handler refuses by throwing a StatusError. */
export type Handler<Request = ApiRequest> = (request: Request) => Awaitable<HttpResponse>;

/** A handler behind `withAuth`, which also gets who is asking. */
export type AuthHandler<Auth> = (request: ApiRequest, auth: Auth) => Awaitable<HttpResponse>;
