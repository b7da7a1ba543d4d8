"""The attributes that are kept. Others, such as passwords and phone numbers, are accepted and dropped."""

from typing import Annotated, Any

import scim2_models as scim
from pydantic import Field, model_validator

PAGE_LIMIT = 200


class Email(scim.ComplexAttribute):
    # Not the library's EmailStr, which refuses the addresses of private networks.
    value: str | None = None
    display: str | None = None
    type: str | None = None
    primary: bool | None = None


class User(scim.Resource[scim.AnyExtension]):
    __schema__ = scim.User.__schema__

    user_name: Annotated[str | None, scim.Uniqueness.server, scim.Required.true] = None
    name: scim.Name | None = None
    display_name: str | None = None
    nick_name: str | None = None
    title: str | None = None
    user_type: str | None = None
    preferred_language: str | None = None
    locale: str | None = None
    timezone: str | None = None
    active: bool | None = None
    emails: list[Email] | None = None


class Manager(scim.ComplexAttribute):
    value: Annotated[str | None, scim.CaseExact.true] = None

    @model_validator(mode="before")
    @classmethod
    def _accept_entras_shapes(cls, sent: Any) -> Any:
        """Entra sends a manager as a bare id, or as a list of one."""
        match sent:
            case str(value) | [{"value": value}]:
                return {"value": value}
        return sent


class EnterpriseUser(scim.Extension):
    __schema__ = scim.EnterpriseUser.__schema__

    employee_number: str | None = None
    cost_center: str | None = None
    organization: str | None = None
    division: str | None = None
    department: str | None = None
    manager: Manager | None = None


class Member(scim.ComplexAttribute):
    value: Annotated[str | None, scim.Mutability.immutable, scim.CaseExact.true] = None
    ref: Annotated[scim.Reference["User"] | None, scim.Mutability.immutable] = Field(
        default=None, serialization_alias="$ref", validation_alias="$ref"
    )
    display: str | None = None


class Group(scim.Resource[Any]):
    __schema__ = scim.Group.__schema__

    display_name: Annotated[str | None, scim.Uniqueness.server, scim.Required.true] = None
    members: list[Member] | None = None


ExtendedUser = User[EnterpriseUser]

PROVIDER = scim.ScimProvider(
    models=[User, EnterpriseUser, Group],
    resource_types=[scim.ResourceType.from_resource(ExtendedUser), scim.ResourceType.from_resource(Group)],
    config=scim.ServiceProviderConfig(
        patch=scim.Patch(supported=True),
        filter=scim.Filter(supported=True, max_results=PAGE_LIMIT),
        etag=scim.ETag(supported=True),
        bulk=scim.Bulk(supported=False, max_operations=0, max_payload_size=0),
        change_password=scim.ChangePassword(supported=False),
        sort=scim.Sort(supported=False),
        authentication_schemes=[
            scim.AuthenticationScheme(
                type=scim.AuthenticationScheme.Type.oauthbearertoken,
                name="Bearer token",
                description="An admin makes it under Settings, Provisioning.",
            )
        ],
    ),
    # The last two are how Entra removes members, and sets an address that a user does not have yet.
    policy=scim.ScimPolicy(
        unknown=scim.ScimPolicy.Unknown.ignore,
        remove_value_as_filter=scim.ScimPolicy.RemoveValue.apply,
        unmatched_path_filter=scim.ScimPolicy.UnmatchedPathFilter.create,
    ),
)
