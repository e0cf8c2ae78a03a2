// Siebel imports only one file with one schema, document/literal, `element=` parts, no xsd:any and no cycles.
import { TASK_NAMESPACE } from "../soap/task-records.ts";
import { escapeXml } from "../soap/xml.ts";
import { TASK_FIELDS } from "../task/task.ts";

const OPERATIONS = ["NewTask", "RemoveTask"];

/** Siebel writes the fields in this order. Both operations share the record, and RemoveTask needs only MediaURL. */
const FIELDS = TASK_FIELDS.toSorted().map(
  (field) => `
          <xsd:element name="${field}" type="xsd:string" minOccurs="${field === "MediaURL" ? 1 : 0}"/>`,
);

// Siebel treats an operation with an empty reply as one-way, and then never sees a fault.
const elements = (operation: string) => `
      <xsd:element name="${operation}">
        <xsd:complexType>
          <xsd:sequence>
            <xsd:element name="tasks" type="tns:ArrayOfRoutingAdapterTask"/>
          </xsd:sequence>
        </xsd:complexType>
      </xsd:element>
      <xsd:element name="${operation}Response">
        <xsd:complexType>
          <xsd:sequence>
            <xsd:element name="Accepted" type="xsd:int"/>
          </xsd:sequence>
        </xsd:complexType>
      </xsd:element>`;

const messages = (operation: string) => `
  <wsdl:message name="${operation}Input">
    <wsdl:part name="parameters" element="tns:${operation}"/>
  </wsdl:message>
  <wsdl:message name="${operation}Output">
    <wsdl:part name="parameters" element="tns:${operation}Response"/>
  </wsdl:message>`;

const signature = (operation: string) => `
    <wsdl:operation name="${operation}">
      <wsdl:input message="tns:${operation}Input"/>
      <wsdl:output message="tns:${operation}Output"/>
    </wsdl:operation>`;

const binding = (operation: string) => `
    <wsdl:operation name="${operation}">
      <soap:operation soapAction="${TASK_NAMESPACE}/${operation}" style="document"/>
      <wsdl:input><soap:body use="literal"/></wsdl:input>
      <wsdl:output><soap:body use="literal"/></wsdl:output>
    </wsdl:operation>`;

/** `address` is the URL that clients are to call. */
export function writeWsdl(address: string): string {
  return `<?xml version="1.0" encoding="UTF-8"?>
<wsdl:definitions name="RoutingAdapter" targetNamespace="${TASK_NAMESPACE}"
    xmlns:tns="${TASK_NAMESPACE}"
    xmlns:wsdl="http://schemas.xmlsoap.org/wsdl/"
    xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/"
    xmlns:xsd="http://www.w3.org/2001/XMLSchema">
  <wsdl:types>
    <xsd:schema targetNamespace="${TASK_NAMESPACE}" elementFormDefault="qualified">
      <xsd:complexType name="RoutingAdapterTask">
        <xsd:sequence>${FIELDS.join("")}
        </xsd:sequence>
      </xsd:complexType>
      <xsd:complexType name="ArrayOfRoutingAdapterTask">
        <xsd:sequence>
          <xsd:element name="RoutingAdapterTask" type="tns:RoutingAdapterTask" minOccurs="0" maxOccurs="unbounded"/>
        </xsd:sequence>
      </xsd:complexType>${OPERATIONS.map(elements).join("")}
    </xsd:schema>
  </wsdl:types>${OPERATIONS.map(messages).join("")}
  <wsdl:portType name="RoutingAdapter">${OPERATIONS.map(signature).join("")}
  </wsdl:portType>
  <wsdl:binding name="RoutingAdapterSoap" type="tns:RoutingAdapter">
    <soap:binding transport="http://schemas.xmlsoap.org/soap/http" style="document"/>${OPERATIONS.map(binding).join("")}
  </wsdl:binding>
  <wsdl:service name="RoutingAdapter">
    <wsdl:port name="RoutingAdapterSoap" binding="tns:RoutingAdapterSoap">
      <soap:address location="${escapeXml(address)}"/>
    </wsdl:port>
  </wsdl:service>
</wsdl:definitions>
`;
}
