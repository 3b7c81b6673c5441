import { below, type OtherSources } from "../common/drift/accounting.js";
import { FURTHER_SOURCES } from "./further-sources.js";

export const OTHER_SOURCES: OtherSources = {
  further: FURTHER_SOURCES,
  informative: {
    "It labels the contract or one of its parts.": below(
      "/data",
      `entry_language site_reception_followup/version commission_recovery/version
      read_only_history/version`,
    ),
    "It points to a document that is published apart from the contract.": ["/data/client_rules"],
    "It says which release of a client has what.": [
      ...below("/data/client", "private_sdk/version local_mcp/version native_handoff_recovery/availability"),
      ...below(
        "/data/commission_recovery",
        `sdk_automatic_recovery/available_from_sdk sdk_automatic_recovery/available_in_old_v7
      original_runtime_https/new_private_cli_command_claimed`,
      ),
      ...below(
        "/data/read_only_history",
        `package/version original_sdk_package_changed original_sdk_version
      recovery/currently_loaded_mcp_116_has_history_tool recovery/client_without_loaded_history_tool`,
      ),
    ],
    "It names a client's entry point, method or tool.": [
      ...below(
        "/data/client/cli",
        `entry native_plan/javascript_method native_record_task/javascript_method
      native_record_disabled/javascript_method`,
      ),
      ...below(
        "/data/client",
        "native_schedule_capacity/javascript_fields native_creation_receipt/javascript_field",
      ),
      ...below("/data/commission_recovery/original_runtime_https", "sdk_export optional_loaded_tool"),
      "/data/read_only_history/local_entry",
    ],
    "It describes how site reception, a feature outside the relay, is set up today.": [
      ...below("/data/site_reception_followup", "default_goal conversation external_friendship_unchanged"),
      ...below(
        "/data/site_reception_followup/question",
        `enabled default_enabled status quality_state reason scope provider model configured
      semantic_quality_verified`,
      ),
      ...below(
        "/data/site_reception_followup/scenario_question",
        "enabled default_enabled status semantic_quality_verified",
      ),
    ],
    "It says what a user need not have or do.": [
      ...below("/data/transport", "public_receiver_required owner_server_required open_website_required"),
      "/data/client/cli/host_adapter_file_required",
      "/data/commission_recovery/original_runtime_https/website_owner_login_required",
      ...below(
        "/data/read_only_history",
        "authority/owner_can_request_in_own_agent_chat evidence/requires_owner_public_server",
      ),
    ],
    "It names a protection that is not promised.": [
      ...below(
        "/data/security_boundaries",
        `first_contact_server_trust_required
      forward_secrecy_for_static_recipient_key post_compromise_recovery compromise_effect
      private_key_backup_or_cross_device_recovery_provided`,
      ),
      "/data/entry_privacy/ordinary_chat_automatically_end_to_end_encrypted",
      ...below("/data/read_only_history/evidence", "site_gateway_still_participates is_site_independent_p2p"),
    ],
    "It explains how to read a client's output.": [
      ...below("/data/client/local_inbox", "scope meaning"),
      ...below("/data/client/local_next_actions", "suggested_actions priority"),
      ...below(
        "/data/commission_recovery",
        "local_status_is_site_commission_status local_owner_renewal_is_site_plan_renewal",
      ),
    ],
    "It is an example.": ["/data/client/native_creation_receipt/synthetic_shape_only"],
  },
};
