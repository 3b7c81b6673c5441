import { below, type OtherSources } from "../common/drift/accounting.js";

export const FURTHER_SOURCES: OtherSources["further"] = {
  "plaza.request.endpoint": below("/data/commission_recovery/original_runtime_https", "method endpoint"),
  "plaza.schema.receive": ["/data/wire/receive/optional"],
  "plaza.mode.plaintext-lock": ["/data/mode/private_close_unlocks_plaintext"],
  "plaza.discovery.contract": ["/data/section"],
  "plaza.download.checksum": ["/data/client/local_mcp/download"],
  "plaza.authority.credential": [
    "/data/read_only_history/authority/existing_current_server_principal_and_read_scopes_still_required",
  ],
  "plaza.authority.friends-only": ["/data/read_only_history/scope"],
  "plaza.secrecy.plaintext": [
    "/data/entry_privacy/invitation_is_private_ciphertext_transport",
    "/data/commission_recovery/sdk_automatic_recovery/plaintext_fallback",
  ],
  "plaza.receive.history-readable": below(
    "/data/read_only_history/authority",
    "requires_new_site_login old_task_stop_is_not_global_identity_revocation",
  ),
  "plaza.reception.unavailable": [
    ...below("/data/site_reception_followup/question", "disabled_error retryable"),
    "/data/site_reception_followup/instruction",
  ],
  "plaza.commission.renewal-preserves": [
    "/data/commission_recovery/scope",
    "/data/commission_recovery/sdk_automatic_recovery/renews_peer",
  ],
  "plaza.commission.renew-when-expired": ["/data/commission_recovery/original_runtime_https/body"],
  "plaza.commission.sdk-recovery": below(
    "/data/commission_recovery/sdk_automatic_recovery",
    "renewal_limit ready_readback",
  ),
  "plaza.client.recovery-bounds": [
    "/data/commission_recovery/grants_authority",
    ...below(
      "/data/commission_recovery/sdk_automatic_recovery",
      "preserves resumes_explicit_pause creates_background_task",
    ),
  ],
  "plaza.client.private-state": [
    "/data/commission_recovery/original_runtime_https/authentication",
    "/data/client/cli/common_option",
    "/data/original_runtime/actual_runtime_inputs",
  ],
  "plaza.reader.operations": ["/data/read_only_history/recovery/committed_history_after_sender_task_expiry"],
  "plaza.reader.original-store": below("/data/read_only_history", "friend_selection next_step"),
  "plaza.client.command-options": [
    ...below("/data/client/cli", "native_run_options optional_advanced_adapter"),
    "/data/client/cli/native_plan/options",
    "/data/client/cli/native_record_task/options",
    "/data/client/cli/native_record_disabled/options",
    "/data/client/cli/native_rearm/options",
    "/data/read_only_history/cli/commands",
    "/data/read_only_history/cli/authorize/options",
    ...below("/data/read_only_history/cli/acknowledge_view", "command options"),
  ],
  "plaza.client.social-summary": below(
    "/data/client/cli/social_scan",
    "default_request response_field detail_action detail_request detail_scope",
  ),
  "plaza.client.no-overclaim": [
    ...below("/data/client/local_inbox", "acknowledgment_scope model_read_verified"),
    "/data/client/cli/social_scan/model_read_verified",
    "/data/client/native_creation_receipt/synthetic_example_is_execution_evidence",
    "/data/read_only_history/cli/acknowledge_view/scope",
  ],
  "plaza.output.local-inbox": ["/data/client/local_inbox/available_from"],
  "plaza.file.tool-call": below(
    "/data/client/local_mcp/action_fields",
    `status init renew reopen publish sync send step next_turn complete_turn stop native_plan
    native_record_task native_run native_rearm native_status native_stop native_record_disabled`,
  ),
  "plaza.file.native-plan": below("/data/client/native_schedule_capacity", "optional local_mcp_fields"),
  "plaza.file.creation-receipt": below("/data/client/native_creation_receipt", "cli_file_field mcp_field"),
  "plaza.task.honest-forecast": below(
    "/data/client/native_schedule_capacity",
    `response_fields source forecast_only actual_execution_verified grants_authority
    creates_or_updates_host_task extends_deadline_or_budgets`,
  ),
  "plaza.task.open-handoff": ["/data/client/native_handoff_recovery/new_input_or_clear_claim_api"],
  "plaza.runtime.honest-record": [
    "/data/client/cli/native_plan/effect",
    "/data/client/cli/native_record_task/effect",
  ],
  "plaza.runtime.paused-task": ["/data/client/cli/native_record_disabled/effect"],
  "plaza.runtime.real-schedule": below("/data/client/cli", "original_host_flow native_adapter"),
};
