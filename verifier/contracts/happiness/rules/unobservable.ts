import { unobservableTopic, type Topic, type UnobservableRow } from "../../common/topic.js";
import { consent, example, feedback, format, privateData, threats, transport } from "../sources.js";

const INSIDE_STORAGE = "It concerns the service's storage, which no reply shows.";
const OFF_THE_WIRE = "It happens on the owner's control plane, away from this API.";

const ROWS: readonly UnobservableRow[] = [
  [
    "storage.lease",
    "server",
    [transport(7)],
    "Storage is used under a short versioned lease, claimed create-only.",
    INSIDE_STORAGE,
  ],
  [
    "storage.bulk-delete",
    "server",
    [transport(7), privateData(5)],
    "The owner's bulk deletion never overlaps live intake.",
    OFF_THE_WIRE,
  ],
  [
    "storage.record-key",
    "server",
    [format(17)],
    "A record is stored create-only under its caller and id, and the request body is not kept.",
    INSIDE_STORAGE,
  ],
  [
    "storage.revoke-first",
    "server",
    [consent(7), threats(7)],
    "A revocation is written before its cleanup, which a retry finishes.",
    INSIDE_STORAGE,
  ],
  [
    "intake.owner-signals",
    "server",
    [transport(5)],
    "Owner status needs both the configured address and the platform's own flag.",
    "The platform's flag never appears on the wire.",
  ],
  [
    "preview.no-owner-powers",
    "server",
    [transport(6)],
    "Listed callers gain no owner powers, and the list goes once the release is verified.",
    "The contract names no route for such powers, and no deadline.",
  ],
  [
    "sunset.journal",
    "server",
    [privateData(6)],
    "Teardown also removes the app and its domain, and journals the receipts.",
    OFF_THE_WIRE,
  ],
  [
    "checkin.no-secrets",
    "client",
    [format(8)],
    "An assessment holds no secret or personal data, and the client warns of this.",
    "What is secret is a matter of judgement, and the warning is local.",
  ],
  [
    "client.rejects-bad-feedback",
    "client",
    [feedback(5), feedback(6)],
    "The reference client rejects bad feedback rather than cut it, and its test transports never reach the network.",
    "It happens before anything is sent.",
  ],
  [
    "client.no-automatic-feedback",
    "client",
    [feedback(7)],
    "The client never submits, polls or executes feedback unasked.",
    "Traffic does not show who asked for it.",
  ],
  [
    "client.example-output",
    "client",
    [example(1)],
    "The example takes one base64 seed, is offline by default, and prints no credential.",
    "The format of its output is not published.",
  ],
];

export const unobservable: Topic = unobservableTopic("happiness", ROWS);
